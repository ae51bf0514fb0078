# The rules below come before the Makefile's own.
.DEFAULT_GOAL := all

$(foreach output,obj/%.o asan/%.o tidy/%.c.ok,\
	$(patsubst %,$(BUILD)/$(output),user/values/syscalls/table)): $(BUILD)/include/syscall_names.h

# A line SYSCALL(name) for each system call in the headers of the CPU that is built for.
$(BUILD)/include/syscall_names.h:
	@mkdir -p $(@D)
	$(CC) -dM -E -include asm/unistd.h - </dev/null | \
		sed -nE '/__NR_(syscalls|arch_specific_syscall) /d; s/^#define __NR_([a-z0-9_]+) .*/SYSCALL(\1)/p' | \
		LC_ALL=C sort >$@
