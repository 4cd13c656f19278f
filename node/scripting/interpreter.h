/* One sandboxed Lua state. One thread at a time may use it. It reaches the node only through a host. */
#pragma once

#include "node/resp/reply.h"

struct interpreter;
struct lua_State;

enum permission { PERMISSION_GRANTED, PERMISSION_DENIED, PERMISSION_NO_SUCH_COMMAND, PERMISSION_BAD_ARITY };

/* What a running script may ask for. Each callback gets the run's context. */
struct script_host {
    /* Writes one reply. */
    void (*call)(void *context, const struct bytes *argv, size_t argc, struct reply *reply);
    enum permission (*permits)(void *context, const struct bytes *argv, size_t argc);
    /* The level is an enum log_level. */
    void (*log)(void *context, int level, struct bytes text);
    /* Every thousand instructions or so. Returns NULL to go on, or the error that ends the script. */
    const char *(*tick)(void *context);
};

/* Borrows everything. */
struct script_run {
    const struct script_host *host;
    void *context;
    size_t max_memory_bytes;
    const char *name; /* For errors: a digest, or a function's name. */
    const struct bytes *keys, *arguments;
    size_t key_count, argument_count;
};

enum dialect {
    DIALECT_SCRIPT,  /* KEYS and ARGV are globals. */
    DIALECT_FUNCTION /* They are parameters. */
};

/* A Lua function that an interpreter keeps until it is told to forget it. */
typedef int lua_handle;
enum { NO_HANDLE = 0 };

/* The caller owns the result. */
struct interpreter *interpreter_create(enum dialect dialect);
void interpreter_destroy(struct interpreter *interpreter);
size_t interpreter_bytes(const struct interpreter *interpreter);

/* Returns NO_HANDLE after replying with an error. */
lua_handle interpreter_compile(struct interpreter *interpreter, struct bytes code, size_t max_memory_bytes,
                               struct reply *reply);
void interpreter_forget(struct interpreter *interpreter, lua_handle function);
/* Writes one reply. */
void interpreter_run(struct interpreter *interpreter, lua_handle function, const struct script_run *run,
                     struct reply *reply);

/* Stands behind redis.register_function, whose arguments are on the stack. It may raise a Lua error. */
typedef void registrar(void *context, struct lua_State *lua);
/* Runs a library's top level, which may register functions but call no command. Returns false after replying
 * with an error. */
bool interpreter_run_library(struct interpreter *interpreter, lua_handle chunk, const struct script_run *run,
                             registrar *enrol, struct reply *reply);
