/* A node's settings. One table describes them for the file, the flags, CONFIG and --help. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "node/base/buffer.h"

enum expire_strategy { EXPIRE_BY_DEADLINE, EXPIRE_BY_SAMPLE, EXPIRE_OFF };
enum maxmemory_policy {
    POLICY_VOLATILE_LRU,
    POLICY_VOLATILE_LFU,
    POLICY_VOLATILE_RANDOM,
    POLICY_VOLATILE_TTL,
    POLICY_ALLKEYS_LRU,
    POLICY_ALLKEYS_LFU,
    POLICY_ALLKEYS_RANDOM,
    POLICY_NOEVICTION,
};
enum client_certificates { CERTIFICATES_NO, CERTIFICATES_YES, CERTIFICATES_OPTIONAL };
enum pubsub_default { PUBSUB_NO_CHANNELS, PUBSUB_ALL_CHANNELS };
enum supervisor { SUPERVISED_NO, SUPERVISED_SYSTEMD, SUPERVISED_AUTO };
enum append_fsync { APPEND_FSYNC_ALWAYS, APPEND_FSYNC_EVERYSEC, APPEND_FSYNC_NO };
enum client_class { CLIENT_NORMAL, CLIENT_REPLICA, CLIENT_PUBSUB, CLIENT_CLASS_COUNT };

/* The letters of notify-keyspace-events. */
enum event_class {
    EVENTS_KEYSPACE = 1 << 0,  /* K */
    EVENTS_KEYEVENT = 1 << 1,  /* E */
    EVENTS_GENERIC = 1 << 2,   /* g */
    EVENTS_STRING = 1 << 3,    /* $ */
    EVENTS_LIST = 1 << 4,      /* l */
    EVENTS_SET = 1 << 5,       /* s */
    EVENTS_HASH = 1 << 6,      /* h */
    EVENTS_ZSET = 1 << 7,      /* z */
    EVENTS_EXPIRED = 1 << 8,   /* x */
    EVENTS_EVICTED = 1 << 9,   /* e */
    EVENTS_STREAM = 1 << 10,   /* t */
    EVENTS_MODULE = 1 << 11,   /* d */
    EVENTS_KEY_MISS = 1 << 12, /* m */
    EVENTS_NEW_KEY = 1 << 13,  /* n */
};

/* 0 means no limit. */
struct output_limit {
    int64_t hard_bytes, soft_bytes, soft_seconds;
};

struct primary_address {
    char *host; /* Empty on a primary. */
    int64_t port;
    bool is_no_one; /* The directive said so, which a missing directive does not. */
};

enum { MAX_SAVE_POINTS = 32 };

/* A snapshot is due when, for any point, both so many seconds and so many changes have gone by. */
struct save_points {
    size_t count;
    struct save_point {
        int64_t seconds, changes;
    } points[MAX_SAVE_POINTS];
};

/* Owns its texts, which are never NULL: empty means none. */
struct settings {
    char *file; /* The absolute path of the configuration file. */

    char *bind; /* Addresses between spaces; one that starts with "-" may be unavailable. */
    int64_t port, tls_port, metrics_port, tcp_backlog, tcp_keepalive;
    char *unixsocket;
    int64_t unixsocketperm, timeout;
    bool protected_mode;
    char *requirepass, *aclfile;
    struct buffer users; /* For each user directive, its place and then its values, each after its size. */
    enum pubsub_default acl_pubsub_default;
    int64_t acllog_max_len;
    char *tls_cert_file, *tls_key_file, *tls_ca_cert_file, *tls_peer_name;
    enum client_certificates tls_auth_clients;

    int64_t io_threads, databases;
    char *dir;
    int loglevel; /* An enum log_level. */
    char *logfile, *pidfile;
    bool daemonize;
    enum supervisor supervised;

    int64_t slowlog_log_slower_than, slowlog_max_len, latency_monitor_threshold;

    int64_t tracking_table_max_keys;
    int64_t maxclients, proto_max_bulk_len, client_query_buffer_limit;
    int64_t maxmemory_clients;         /* In bytes; 0 means no limit. */
    int64_t maxmemory_clients_percent; /* Of the memory cap, if it was given that way; else 0. */
    struct output_limit client_output_buffer_limit[CLIENT_CLASS_COUNT];

    int64_t maxmemory; /* In bytes; 0 means no limit. */
    enum maxmemory_policy maxmemory_policy;
    int64_t maxmemory_samples, lfu_log_factor, lfu_decay_time;

    enum expire_strategy active_expire_strategy;
    int64_t hz;
    unsigned notify_keyspace_events; /* Of enum event_class. */

    int64_t busy_reply_threshold, lua_memory_limit;

    bool appendonly, stop_writes_on_bgsave_error;
    enum append_fsync appendfsync;
    int64_t auto_aof_rewrite_percentage, auto_aof_rewrite_min_size;
    struct save_points save;
    char *dbfilename, *appenddirname, *appendfilename;

    struct primary_address replicaof;
    bool has_replicaof_flag; /* So the next start is likely to override the file again. */
    bool replica_serve_stale_data;
    int64_t replica_max_staleness_ms;
    char *masteruser, *masterauth;
    int64_t repl_backlog_size, repl_timeout, replica_priority;
    int64_t replica_acks; /* INT64_MAX for all. */
    int64_t replica_ack_timeout, min_replicas_to_write, min_replicas_max_lag;
    char *replica_announce_ip;
    int64_t replica_announce_port;
    bool replica_announced;
    int64_t shutdown_timeout;

    union spare_field *spare_fields; /* For the settings that have no field above, by table row. */
};

extern const char *const maxmemory_policy_names[];

enum settings_outcome { SETTINGS_READY, SETTINGS_ANSWERED, SETTINGS_REFUSED };

/* Reads the defaults, then the file and the flags of a redis-server command line. Answers --help and
 * --version on standard output, and explains a refusal on standard error. Release the settings whatever the
 * outcome. */
enum settings_outcome settings_from_arguments(struct settings *settings, int argc, char **argv);
/* The defaults alone. */
void settings_init(struct settings *settings);
void settings_release(struct settings *settings);
/* So that CONFIG GET and REWRITE follow REPLICAOF. An empty host makes it a primary. */
void settings_set_primary(struct settings *settings, struct bytes host, int64_t port);
/* The words are a name and its rules, which are not checked here. */
void settings_add_user(struct settings *settings, const char *place, const struct bytes *words, size_t count);
/* Whether the text can stand for a host in a setting, a log line, a field of INFO and a frame of the link. */
bool settings_is_host(struct bytes text);

/* The port that the node goes by: the plain one, unless it serves only TLS. */
static inline int64_t settings_main_port(const struct settings *settings) {
    return settings->port != 0 ? settings->port : settings->tls_port;
}
