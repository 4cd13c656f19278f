/* What the node does for scripts and functions: it says how they count for dispatch, runs their commands, and
 * looks after those that run too long. */
#pragma once

#include "node/commands/command.h"
#include "node/scripting/interpreter.h"
#include "node/scripting/shebang.h"

struct loop;
struct server;

/* A script while it runs. Its loop points to it. */
struct running_script {
    struct call *call;
    struct script_run run;
    enum script_flags flags;
    bool is_function, is_short_of_memory;
    bool has_written, is_overdue, is_killed;
    unsigned callers_db;
    uint64_t started_ms,
        served_ms; /* By steady_ms(). A script that ends before its first tick has neither. */
};

/* For a command with COMMAND_SCRIPT: its flags, with those that follow from its script. Makes the turn's hold
 * of the lock exclusive if that is needed. */
enum command_flags scripts_flags_of(const struct call *call);

/* These three are for handlers, whose argv[2] is the number of keys. */

/* Fills in script->run. Returns false after replying with an error. */
bool script_begin(struct running_script *script, struct call *call, const char *name, enum script_flags flags,
                  bool is_function);
void script_end(struct running_script *script);
bool script_check_key_count(struct call *call, size_t *count);

/* Writes the error if it does. Only while standing in. */
bool scripts_refuse_as_busy(const struct call *call);
/* Or NULL. */
struct running_script *scripts_find_overdue(const struct server *server);
/* SCRIPT KILL and FUNCTION KILL. */
void scripts_kill(struct call *call, bool is_function);
