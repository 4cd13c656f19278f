/* Other programs, run without a shell and out of reach of Ctrl-C, so that none is cut short unawares. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "node/base/buffer.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct program {
    pid_t pid;
    int channel;          /* Its standard input and output. */
    int errors;           /* A file with its standard error. */
    int64_t deadline_us;  /* It is killed then. */
    bool ends_on_stop;    /* Or as soon as this process is asked to stop. */
    struct buffer output; /* What has been read so far, with a NUL after it. */
};

/* From now on Ctrl-C, SIGTERM and SIGHUP only make is_asked_to_stop() true. */
void hold_stop_signals(void);
bool is_asked_to_stop(void);
/* Returns false, and early, if asked to stop. */
bool pause_ms(int64_t duration_ms);

/* A program that cannot be started behaves as one that fails. Each start needs a finish and a release. */
void program_start(struct program *program, const char *const *words, int limit_seconds);
/* Input that it does not take is dropped: its exit status tells. */
void program_send(struct program *program, struct bytes input);
/* Waits for more output. Returns false once there can be none. */
bool program_read(struct program *program);
/* Ends its input and reads the rest. Returns its exit status, or -1 if it has none. */
int program_finish(struct program *program);
/* Copies the end of what it wrote to standard error, escaped. */
void program_show_last_words(struct program *program);
void program_release(struct program *program);

/* All of those steps, for a program that is expected to succeed within a minute or two. If output is not
 * NULL, its content is replaced. program_try() is silent, and program_run() complains. */
bool program_try(const char *const *words, struct buffer *output);
bool program_run(const char *const *words, struct buffer *output);

/* Takes the next line, without its end, off the front of text. */
struct bytes take_line(struct bytes *text);
/* Prints the text, escaped and indented. */
void show_lines(FILE *stream, int indent, struct bytes text);
