# shellcheck shell=bash
# Boots one of Debian's kernels in QEMU, with software emulation and no network.

GUEST_PACKAGES=(bash busybox-static coreutils diffutils grep sed mawk tar libstdc++6)

# describe_guest NAME: sets what tells one guest from another.
describe_guest() {
	case $1 in
	amd64)
		KERNEL_PACKAGE=linux-image-amd64 TRIPLE=x86_64-linux-gnu CONSOLE=ttyS0 BUS=pci
		QEMU=(qemu-system-x86_64 -cpu max)
		;;
	arm64)
		KERNEL_PACKAGE=linux-image-6.12-arm64 TRIPLE=aarch64-linux-gnu CONSOLE=ttyAMA0 BUS=device
		# QEMU's own algorithm signs pointers much faster than the architected one.
		QEMU=(qemu-system-aarch64 -M virt -cpu 'max,pauth-impdef=on')
		;;
	armhf)
		KERNEL_PACKAGE=linux-image-armmp TRIPLE=arm-linux-gnueabihf CONSOLE=ttyAMA0 BUS=device
		QEMU=(qemu-system-arm -M 'virt,highmem=off' -cpu cortex-a15)
		;;
	*)
		echo "there is no guest '$1'; use amd64, arm64 or armhf" >&2
		return 2
		;;
	esac
	export GUEST=$1 TRIPLE
}

archive() {
	(cd "$1" && find . | cpio --quiet --create --format newc --owner 0:0)
}

# make_initramfs KERNEL_TREE PROGRAM: the kernel unpacks archives that follow one another.
make_initramfs() {
	local own=$GUEST_SHARE/own base

	base=$("$ROOT/scripts/fetch-debian" "$GUEST" runnable "${GUEST_PACKAGES[@]}")
	mkdir -p "$own"/{dev,proc,share,sys,tmp,usr/local/bin}
	cp -r "$1/lib" "$ROOT/tests/vm/init" "$own"
	"$TRIPLE-strip" --strip-debug -o "$own/usr/local/bin/bputrace" "$2"
	# Through the shared directory, node's 100 MB take minutes on a busy host.
	[[ $GUEST != arm64 ]] || archive "$("$ROOT/scripts/fetch-debian" "$GUEST" runnable nodejs)"
	archive "$base"
	archive "$own"
}

# An x86 kernel takes longer to decompress itself under emulation than to boot.
kernel_image() {
	local image=("$1"/boot/vmlinuz-*) start

	if [[ $GUEST != amd64 ]]; then
		echo "${image[0]}"
		return
	fi
	if [[ ! -e $1/vmlinux ]]; then
		start=$(LC_ALL=C grep -aboPm1 '\xfd7zXZ\x00' "${image[0]}" | cut -d : -f 1 | sed -n 1p)
		xz --decompress --single-stream < <(tail -c "+$((start + 1))" "${image[0]}") >"$1/vmlinux.$$"
		mv "$1/vmlinux.$$" "$1/vmlinux"
	fi
	echo "$1/vmlinux"
}

# boot_guest PROGRAM: returns at once. Jobs wait until the guest is up.
boot_guest() {
	local kernel image

	GUEST_SHARE=$(mktemp -d)
	trap stop_guest EXIT
	kernel=$("$ROOT/scripts/fetch-debian" "$GUEST" kernel "$KERNEL_PACKAGE")
	image=$(kernel_image "$kernel")
	make_initramfs "$kernel" "$1" >"$GUEST_SHARE/initramfs"
	mkfifo "$GUEST_SHARE/keyboard"
	# One CPU: with two, QEMU 7.2 can hang while an x86 kernel patches itself, and a thread that waits
	# for probes burns the host's time.
	# On a busy host, x86 would take its timer for broken.
	"${QEMU[@]}" -accel tcg -smp "${GUEST_CPUS:-1}" -m 1536 -nic none -display none -monitor none -no-reboot \
		-serial stdio -kernel "$image" -initrd "$GUEST_SHARE/initramfs" \
		-append "console=$CONSOLE quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check" \
		-fsdev "local,id=share,path=$GUEST_SHARE,security_model=none" \
		-device "virtio-9p-$BUS,fsdev=share,mount_tag=jobs" \
		<>"$GUEST_SHARE/keyboard" &>"$GUEST_SHARE/console" &
	GUEST_QEMU=$!
	export GUEST_SHARE GUEST_QEMU
}

stop_guest() {
	if [[ -n ${GUEST_QEMU:-} ]]; then
		kill "$GUEST_QEMU" 2>/dev/null || true
		wait "$GUEST_QEMU" || true
	fi
	rm -rf "$GUEST_SHARE"
}
