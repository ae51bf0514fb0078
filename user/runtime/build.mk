PACKAGES += json-c
