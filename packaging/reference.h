/* The documents that are generated from the tables of options and commands. Each goes to stdout. */
#pragma once

void print_man_page(void);
void print_markdown(void);
void print_bash_completion(void);
void print_zsh_completion(void);
