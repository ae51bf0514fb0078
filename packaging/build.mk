PREFIX ?= /usr/local
INSTALL ?= install
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
MAN_PAGE = $(INSTALL_ROOT)/share/man/man1/bputrace.1
BASH_COMPLETION = $(INSTALL_ROOT)/share/bash-completion/completions/bputrace
ZSH_DIRECTORY ?= site-functions
ZSH_COMPLETION = $(INSTALL_ROOT)/share/zsh/$(ZSH_DIRECTORY)/_bputrace
MANUAL = $(INSTALL_ROOT)/share/doc/bputrace

.PHONY: install uninstall deb static reference

# The generator runs during the build, so a cross-build uses one that is built for the host.
ifeq ($(CROSS_TRIPLE),)
REFERENCE := $(BUILD)/reference
$(REFERENCE): $(patsubst %,$(BUILD)/obj/packaging/%.o,reference pages completion) \
		$(filter-out %/main.o,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--gc-sections -o $@ $^ $(LINK_LIBRARIES)
all: $(REFERENCE)
else
REFERENCE := build/reference
.PHONY: $(REFERENCE)
$(REFERENCE):
	env -u ARCH -u CC MAKEFLAGS= $(MAKE) $@
endif

$(BUILD)/reference.%: $(REFERENCE)
	$< $* >$@

reference: $(BUILD)/reference.markdown
	cp $< docs/commands.md

install: $(BUILD)/bputrace $(addprefix $(BUILD)/reference.,man bash zsh)
	$(INSTALL) -D -m 755 $< "$(INSTALL_ROOT)/bin/bputrace"
	$(INSTALL) -D -m 644 $(BUILD)/reference.man "$(MAN_PAGE)"
	$(INSTALL) -D -m 644 $(BUILD)/reference.bash "$(BASH_COMPLETION)"
	$(INSTALL) -D -m 644 $(BUILD)/reference.zsh "$(ZSH_COMPLETION)"
	$(INSTALL) -D -m 644 -t "$(MANUAL)" README.md CHANGELOG.md
	$(INSTALL) -D -m 644 -t "$(MANUAL)/docs" docs/*.md
	$(INSTALL) -D -m 644 -t "$(MANUAL)/docs/images" docs/images/*
	$(INSTALL) -D -m 644 -t "$(MANUAL)/examples" examples/*.js examples/*.c examples/*.py
	$(INSTALL) -m 755 -t "$(MANUAL)/examples" examples/run-shop

uninstall:
	rm -f "$(INSTALL_ROOT)/bin/bputrace" "$(MAN_PAGE)" "$(BASH_COMPLETION)" "$(ZSH_COMPLETION)"
	rm -rf "$(MANUAL)"

static: $(BUILD)/bputrace-static
$(BUILD)/bputrace-static: $(OBJECTS) $(BUILD)/obj/packaging/static.o
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections \
		$(patsubst %,-Wl$(COMMA)--wrap=%,dlopen getpwuid getpwuid_r getpwnam_r) \
		-o $@ $^ $(filter-out -Wl$(COMMA)-Bdynamic,$(LINK_LIBRARIES))
COMMA := ,

deb: $(BUILD)/bputrace $(addprefix $(BUILD)/reference.,man bash zsh)
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/bputrace PREFIX=/usr ZSH_DIRECTORY=vendor-completions
	packaging/make-deb $(BUILD)/deb $(VERSION) $(or $(CROSS_TRIPLE),$(HOST_TRIPLE))
