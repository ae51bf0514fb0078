/* Reads a trace, and writes all that the page shows of it as one JSON object. */
#pragma once

#include "user/export/export.h"

void page_data_write(struct export_job *job);
