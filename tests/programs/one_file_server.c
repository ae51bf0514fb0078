/* Answers every HTTP request on loopback with one file. Prints its port, then each request line. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t length = sizeof(address);
	int file = argc > 1 ? open(argv[1], O_RDONLY) : -1;
	int server = socket(AF_INET, SOCK_STREAM, 0);
	struct stat status;

	if (fstat(file, &status) || bind(server, (struct sockaddr *)&address, length) ||
	    listen(server, 8) || getsockname(server, (struct sockaddr *)&address, &length))
		return 1;
	dprintf(STDOUT_FILENO, "%d\n", ntohs(address.sin_port));
	for (int client; (client = accept(server, NULL, NULL)) >= 0; close(client)) {
		char request[4096] = { 0 };

		if (read(client, request, sizeof(request) - 1) <= 0)
			continue;
		dprintf(STDOUT_FILENO, "%.*s\n", (int)strcspn(request, "\r"), request);
		dprintf(client, "HTTP/1.0 200 OK\r\nContent-Length: %ld\r\n\r\n", status.st_size);
		sendfile(client, file, &(off_t){ 0 }, status.st_size);
	}
	return 1;
}
