/* Writing to a bary_sink, with error reporting. */
#ifndef BARY_IO_UTIL_BYTE_WRITER_H
#define BARY_IO_UTIL_BYTE_WRITER_H

#include "base/context.h"

#include <bary/sink.h>

#include <errno.h>
#include <string.h>

static inline bary_status report_write_error(bary_context *context, const char *name) {
    if (errno == ENOMEM)
        return FAIL_MEMORY(context);
    return FAIL(context, BARY_FILE_ERROR, "cannot write %s: %s", name, strerror(errno));
}

static inline bary_status write_bytes(bary_context *context, const bary_sink *sink,
                                      const void *bytes, size_t count) {
    return sink->write(sink->user, bytes, count) ? BARY_OK
                                                 : report_write_error(context, sink->name);
}

#endif
