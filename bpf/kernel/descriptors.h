/* Finds out what a descriptor stands for: a file's name, or a socket's peer. It needs BTF. */
#pragma once

#include "schema/kernel_calls.h"
#include "vmlinux/files.h"

static __always_inline struct file *file_of(const void *task, __u32 number)
{
	const struct fdtable *table =
		BPF_CORE_READ((const struct task_struct___with_files *)task, files, fdt);
	struct file *file = NULL;

	if (number < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(file), BPF_CORE_READ(table, fd) + number);
	return file;
}

/* A client has no address of its own, and a server's peer has none. */
static __always_inline void describe_unix_socket(struct ring_descriptor *out,
						 const struct unix_sock *own)
{
	const struct unix_sock *peer = (const void *)BPF_CORE_READ(own, peer);
	const struct unix_address *address = peer ? BPF_CORE_READ(peer, addr) : NULL;

	address = address ?: BPF_CORE_READ(own, addr);
	if (!address)
		return;
	const char *path =
		(const char *)address + bpf_core_field_offset(address->name) + sizeof(short);
	__u64 length = BPF_CORE_READ(address, len) - sizeof(short);

	barrier_var(length);
	if (length <= sizeof(out->bytes) && !bpf_probe_read_kernel(out->bytes, length, path))
		out->length = length;
}

static __always_inline void describe_socket(struct ring_descriptor *out, const struct sock *sock)
{
	out->kind = DESCRIPTOR_SOCKET;
	out->family = BPF_CORE_READ(sock, __sk_common.skc_family);
	out->protocol = BPF_CORE_READ(sock, sk_protocol);
	out->peer_port = BPF_CORE_READ(sock, __sk_common.skc_dport);
	out->own_port = BPF_CORE_READ(sock, __sk_common.skc_num);
	if (out->family == AF_INET)
		bpf_core_read(out->bytes, sizeof(__u32), &sock->__sk_common.skc_daddr);
	else if (out->family == AF_INET6 && bpf_core_field_exists(sock->__sk_common.skc_v6_daddr))
		bpf_core_read(out->bytes, sizeof(struct in6_addr), &sock->__sk_common.skc_v6_daddr);
	else if (out->family == AF_UNIX && bpf_core_type_exists(struct unix_sock))
		describe_unix_socket(out, (const void *)sock);
}

static __always_inline void describe_descriptor(struct ring_descriptor *out, const void *task,
						__u32 number)
{
	const struct file *file = file_of(task, number);

	out->kind = DESCRIPTOR_CLOSED;
	out->length = 0;
	if (!file)
		return;
	__u32 type = BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT;
	/* A socket's file that was opened with O_PATH has no socket. */
	const struct socket *socket = type == S_IFSOCK ? BPF_CORE_READ(file, private_data) : NULL;

	if (socket)
		return describe_socket(out, BPF_CORE_READ(socket, sk));
	long size = bpf_probe_read_kernel_str(out->bytes, sizeof(out->bytes),
					      BPF_CORE_READ(file, f_path.dentry, d_name.name));

	out->kind = type == S_IFIFO && size <= 1 ? DESCRIPTOR_PIPE : DESCRIPTOR_FILE;
	if (size > 0)
		out->length = size == sizeof(out->bytes) ? size + 1 : size - 1;
}
