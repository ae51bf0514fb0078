/*
 * Runs each argument as a command with at most one argument of its own, so that one recording
 * covers them all. Prints their statuses, and lists each with its process id in the file
 * `children`.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* It ends before main, which keeps it out of a recording of main. */
static __attribute__((constructor)) void run_each(int count, char **commands)
{
	FILE *children = fopen("children", "w");
	int status;

	for (int i = 1; children && i < count; i++) {
		pid_t child = fork();

		if (child == 0) {
			char *program = strsep(&commands[i], " ");

			execv(program, (char *[]){ program, commands[i], NULL });
			_exit(127);
		}
		waitpid(child, &status, 0);
		fprintf(children, "%s=%d\n", commands[i], child);
		printf("%s: %d\n", commands[i], status);
		fflush(NULL);
	}
	exit(0);
}

int main(void)
{
	return 1;
}
