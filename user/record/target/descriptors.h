/* The descriptors that bputrace was started with, which belong to a launched command. */
#pragma once

#include <unistd.h>

#define DESCRIPTOR_BIT(fd) (1U << (fd))

/*
 * Fills the places of closed standard streams, so that no file of ours is taken for one. A command
 * still finds them closed. Call it first.
 */
void descriptors_reserve_standard(void);
/*
 * Gives up our copies of the inherited ones, so that a pipe ends when the command closes it. `kept`
 * has the DESCRIPTOR_BIT() of each standard stream that we still need.
 */
void descriptors_release(unsigned kept);
