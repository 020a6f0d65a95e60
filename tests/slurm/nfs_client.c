// Preloaded into the driver, this plays an NFS client's caches for the store. A name that was not
// found stays missing for 30 s, and a file that was empty stays so for 7 s.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kMostMemories = 4096 };

static struct Memory {
  char* path;
  time_t until;
  int missing;
} memories[kMostMemories];
static int count;

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  if (strcmp(program_invocation_short_name, "dgprobe") != 0 || !strstr(path, "/.dgprobe/") ||
      (flags & (O_ACCMODE | O_DIRECTORY)) != O_RDONLY)
    return openat(AT_FDCWD, path, flags, mode);

  for (int i = 0; i < count; ++i) {
    if (strcmp(memories[i].path, path) != 0 || time(NULL) > memories[i].until) continue;
    return openat(AT_FDCWD, memories[i].missing ? "" : "/dev/null", flags);
  }
  const int file = openat(AT_FDCWD, path, flags);
  const int missing = file < 0 && errno == ENOENT;
  char first = 0;
  if (count < kMostMemories && (missing || (file >= 0 && pread(file, &first, 1, 0) == 0)))
    memories[count++] = (struct Memory){strdup(path), time(NULL) + (missing ? 30 : 7), missing};
  return file;
}
