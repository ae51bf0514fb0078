#include "user/values/syscalls/endpoints.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/un.h>

/* A server that listens for IPv6 sees its IPv4 clients under mapped addresses. */
static void add_ip_address(GString *text, int family, const uint8_t *bytes, uint16_t port)
{
	char name[INET6_ADDRSTRLEN];
	struct in6_addr wide = { 0 };

	if (family == AF_INET6)
		memcpy(&wide, bytes, sizeof(wide));
	if (IN6_IS_ADDR_V4MAPPED(&wide))
		return add_ip_address(text, AF_INET, bytes + sizeof(wide) - sizeof(in_addr_t),
				      port);
	inet_ntop(family, bytes, name, sizeof(name));
	g_string_append_printf(text, family == AF_INET6 ? "[%s]:%u" : "%s:%u", name, ntohs(port));
}

/* An abstract name starts with a zero, and may hold more. Each is shown as @. */
static void add_unix_path(GString *text, const char *path, size_t size)
{
	size_t length = size && *path ? strnlen(path, size) : size;

	for (size_t i = 0; i < length; i++)
		g_string_append_c(text, path[i] ?: '@');
}

static void add_family(GString *text, unsigned family)
{
	if (family == AF_NETLINK || family == AF_PACKET)
		g_string_append(text, family == AF_NETLINK ? "netlink" : "packet");
	else
		g_string_append_printf(text, "family %u", family);
}

static void describe_socket(GString *text, const struct ring_descriptor *socket)
{
	if (socket->family == AF_UNIX) {
		g_string_append(text, socket->length ? "unix " : "unix");
		return add_unix_path(text, (const char *)socket->bytes, socket->length);
	}
	if (socket->family != AF_INET && socket->family != AF_INET6)
		return add_family(text, socket->family);
	g_string_append(text, socket->protocol == IPPROTO_TCP	? "tcp"
			      : socket->protocol == IPPROTO_UDP ? "udp"
								: "ip");
	if (socket->peer_port)
		add_ip_address(g_string_append_c(text, ' '), socket->family, socket->bytes,
			       socket->peer_port);
	else if (socket->own_port)
		g_string_append_printf(text, " :%u", socket->own_port);
}

void descriptor_describe(GString *text, const struct ring_descriptor *descriptor)
{
	if (descriptor->kind == DESCRIPTOR_SOCKET)
		describe_socket(text, descriptor);
	else if (descriptor->kind == DESCRIPTOR_PIPE)
		g_string_append(text, "pipe");
	else if (descriptor->kind == DESCRIPTOR_FILE)
		g_string_append(g_string_append(text, (const char *)descriptor->bytes),
				descriptor->length > sizeof(descriptor->bytes) ? "..." : "");
}

void socket_address_describe(GString *text, const void *bytes, size_t size)
{
	union {
		struct sockaddr_in ip;
		struct sockaddr_in6 ip6;
		struct sockaddr_un local;
	} address = { .local = { 0 } };

	size = MIN(size, sizeof(address));
	memcpy(&address, bytes, size);
	if (address.ip.sin_family == AF_INET && size >= sizeof(address.ip))
		add_ip_address(text, AF_INET, (const void *)&address.ip.sin_addr,
			       address.ip.sin_port);
	else if (address.ip.sin_family == AF_INET6 &&
		 size >= offsetof(struct sockaddr_in6, sin6_scope_id))
		add_ip_address(text, AF_INET6, address.ip6.sin6_addr.s6_addr,
			       address.ip6.sin6_port);
	else if (address.ip.sin_family == AF_UNIX && size >= sizeof(sa_family_t))
		add_unix_path(text, address.local.sun_path,
			      MIN(size, sizeof(address.local)) - sizeof(sa_family_t));
	else
		add_family(text, address.ip.sin_family);
}
