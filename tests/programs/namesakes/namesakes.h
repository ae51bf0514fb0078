#pragma once

void run_second(long rounds);
void run_library(long rounds);
