/* All of libbary_io, which reads and writes files. */
#ifndef BARY_IO_H
#define BARY_IO_H

#include <bary/camera_file.h>
#include <bary/image_file.h>
#include <bary/model.h>
#include <bary/sink.h>
#include <bary/source.h>

#endif
