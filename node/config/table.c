/* Every setting. docs/configuration.md lists the same, and a test keeps the two in step. */
#include "node/config/types.h"

static const char *const log_levels[] = {"debug", "verbose", "notice", "warning", "nothing", NULL};
static const char *const certificate_policies[] = {"no", "yes", "optional", NULL};
static const char *const fsync_policies[] = {"always", "everysec", "no", NULL};
static const char *const expire_strategies[] = {"deadline", "sample", "off", NULL};
const char *const maxmemory_policy_names[] = {"volatile-lru",   "volatile-lfu", "volatile-random",
                                              "volatile-ttl",   "allkeys-lru",  "allkeys-lfu",
                                              "allkeys-random", "noeviction",   NULL};

// clang-format off
/* After its type, a row gives its default, then its summary or reason, then any other members by name. */
#define ROW(how, text, form, ...) \
    {.kind = SETTING_##how, .name = (text), .type = &form##_type, .initial = __VA_ARGS__}
#define HONOURED(how, text, field, form, ...) \
    ROW(how, text, form, __VA_ARGS__, .offset = offsetof(struct settings, field))
#define LIVE(...) HONOURED(LIVE, __VA_ARGS__)
#define IMMUTABLE(...) HONOURED(IMMUTABLE, __VA_ARGS__)
#define PROTECTED(...) HONOURED(PROTECTED, __VA_ARGS__)
#define FIXED(...) ROW(FIXED, __VA_ARGS__)
#define INERT(...) ROW(INERT, __VA_ARGS__)
#define REFUSED(text, reason) {.kind = SETTING_REFUSED, .name = (text), .summary = (reason)}
#define RANGE(low, high) .min = (low), .max = (high)

static const struct setting table[] = {
    IMMUTABLE("bind", bind, list, "127.0.0.1 -::1",
        "Addresses to listen on. One that starts with - may be unavailable."),
    IMMUTABLE("port", port, integer, "6379",
        "Port for plain clients and for replicas; 0 for none.", RANGE(0, UINT16_MAX)),
    IMMUTABLE("tcp-backlog", tcp_backlog, integer, "511",
        "Connections that may wait to be accepted.", RANGE(0, INT32_MAX)),
    LIVE("tcp-keepalive", tcp_keepalive, integer, "300",
        "Seconds of silence before TCP probes a client; 0 for never.", RANGE(0, INT16_MAX)),
    LIVE("protected-mode", protected_mode, boolean, "yes",
        "Serve only loopback clients while there is no password."),
    LIVE("requirepass", requirepass, text, "",
        "Password that clients and replicas must give."),

    IMMUTABLE("tls-port", tls_port, integer, "0",
        "Port for TLS clients; 0 for none.", RANGE(0, UINT16_MAX)),
    IMMUTABLE("tls-cert-file", tls_cert_file, path, "",
        "This node's certificate, in PEM."),
    IMMUTABLE("tls-key-file", tls_key_file, path, "",
        "The certificate's private key, in PEM."),
    IMMUTABLE("tls-ca-cert-file", tls_ca_cert_file, path, "",
        "The authorities whose certificates this node trusts, in PEM."),
    LIVE("tls-peer-name", tls_peer_name, text, "",
        "Name that a peer's certificate must carry, in place of the host dialled."),
    LIVE("tls-auth-clients", tls_auth_clients, choice, "yes",
        "Whether TLS clients need a certificate: yes, no or optional.", .choices = certificate_policies),

    IMMUTABLE("io-threads", io_threads, threads, "auto",
        "Event loops; auto is one per available core, at most 8.", RANGE(1, 128)),
    IMMUTABLE("databases", databases, integer, "16",
        "Number of databases.", RANGE(1, 16384)),
    PROTECTED("dir", dir, directory, ".",
        "The node's directory, which must exist."),
    LIVE("loglevel", loglevel, choice, "notice",
        "Least level to log: debug, verbose, notice, warning or nothing.", .choices = log_levels),

    LIVE("maxclients", maxclients, integer, "10000",
        "Clients that may be connected at once.", RANGE(1, UINT32_MAX)),
    LIVE("proto-max-bulk-len", proto_max_bulk_len, memory, "512mb",
        "Largest argument or string value.", RANGE(MEGABYTE, 512 * MEGABYTE)),
    LIVE("client-query-buffer-limit", client_query_buffer_limit, memory, "1gb",
        "Input that one client may have waiting.", RANGE(MEGABYTE, INT64_MAX)),
    LIVE("client-output-buffer-limit", client_output_buffer_limit, output_limits,
        "normal 1gb 0 0 pubsub 32mb 8mb 60",
        "Unsent replies per client: class, hard limit, soft limit, seconds; 0 for no limit."),
    LIVE("maxmemory-clients", maxmemory_clients, client_memory, "25%",
        "Buffers of all clients together, in bytes or percent of physical memory; 0 for no limit."),

    LIVE("maxmemory", maxmemory, memory, "0",
        "Memory that the data may take; 0 for no limit.", RANGE(0, INT64_MAX)),
    LIVE("maxmemory-policy", maxmemory_policy, choice, "noeviction",
        "Which keys a primary evicts to stay within maxmemory.", .choices = maxmemory_policy_names),
    LIVE("maxmemory-samples", maxmemory_samples, integer, "5",
        "Least number of keys examined for each eviction.", RANGE(1, 64)),
    LIVE("lfu-log-factor", lfu_log_factor, integer, "10",
        "How much harder each step of a key's frequency is than the last.", RANGE(0, INT32_MAX)),
    LIVE("lfu-decay-time", lfu_decay_time, integer, "1",
        "Minutes in which a key's frequency falls by one; 0 for never.", RANGE(0, INT32_MAX)),

    LIVE("active-expire-strategy", active_expire_strategy, choice, "deadline",
        "How unread keys are expired: deadline, sample or off.", .choices = expire_strategies),
    LIVE("hz", hz, hz, "10",
        "Cycles a second of the sample strategy, clamped to between 1 and 500.", RANGE(0, INT32_MAX)),
    LIVE("notify-keyspace-events", notify_keyspace_events, events, "",
        "Keyspace events to publish, in Redis's letters, such as Ex."),

    LIVE("appendonly", appendonly, boolean, "yes",
        "Keep the log on disk."),
    LIVE("appendfsync", appendfsync, choice, "everysec",
        "When the log is synced: always, everysec or no.", .choices = fsync_policies),
    LIVE("auto-aof-rewrite-percentage", auto_aof_rewrite_percentage, integer, "100",
        "Compact once the log is this percentage of the snapshot's size; 0 for never.", RANGE(0, INT32_MAX)),
    LIVE("auto-aof-rewrite-min-size", auto_aof_rewrite_min_size, memory, "64mb",
        "Smallest log that is compacted unasked."),
    LIVE("save", save, save_points, "",
        "Pairs of seconds and changes after which to take a snapshot."),
    LIVE("stop-writes-on-bgsave-error", stop_writes_on_bgsave_error, boolean, "yes",
        "Refuse writes while there are save points and the last snapshot has failed."),
    IMMUTABLE("dbfilename", dbfilename, text, "dump.rdb",
        "Redis's snapshot. lapse does not start empty beside it."),
    IMMUTABLE("appenddirname", appenddirname, text, "appendonlydir",
        "Redis's log folder. lapse does not start empty beside it."),
    IMMUTABLE("appendfilename", appendfilename, text, "appendonly.aof",
        "Redis's log file. lapse does not start empty beside it."),

    IMMUTABLE("replicaof", replicaof, primary, "",
        "Host and port of the primary. The REPLICAOF command changes it.", .alias = "slaveof"),
    LIVE("masterauth", masterauth, text, "",
        "Password to give the primary.", .alias = "primaryauth"),
    LIVE("repl-backlog-size", repl_backlog_size, memory, "64mb",
        "Recent log kept for replicas to resume from.", RANGE(1, INT64_MAX)),
    LIVE("repl-timeout", repl_timeout, integer, "60",
        "Seconds of silence after which a link is dropped.", RANGE(1, INT32_MAX)),
    LIVE("replica-priority", replica_priority, integer, "100",
        "Sentinel promotes the lowest first, and never 0.", RANGE(0, INT32_MAX), .alias = "slave-priority"),

    /* To ignore any of these would cost data, safety or behaviour that the operator counts on. */
    FIXED("aof-load-truncated", boolean, "yes", "lapse always cuts off a torn tail"),
    FIXED("shutdown-on-sigint", list, "default", "a signal stops lapse as a plain SHUTDOWN does"),
    FIXED("shutdown-on-sigterm", list, "default", "a signal stops lapse as a plain SHUTDOWN does"),
    FIXED("replica-ignore-maxmemory", boolean, "yes", "only the primary evicts",
        .alias = "slave-ignore-maxmemory"),
    FIXED("import-mode", boolean, "no", "a primary always expires keys"),
    FIXED("cluster-enabled", boolean, "no", "lapse has no cluster mode"),
    FIXED("replica-read-only", boolean, "yes", "only the primary changes data", .alias = "slave-read-only"),
    FIXED("replica-serve-stale-data", boolean, "yes", "a replica answers reads while its link is down",
        .alias = "slave-serve-stale-data"),
    FIXED("min-replicas-to-write", integer, "0", "a primary takes writes however few replicas it has",
        .alias = "min-slaves-to-write"),
    FIXED("replica-announced", boolean, "yes", "every replica is announced"),
    FIXED("replica-announce-ip", text, "", "a replica is known by the address it connects from",
        .alias = "slave-announce-ip"),
    FIXED("replica-announce-port", integer, "0", "a replica announces the port it listens on",
        .alias = "slave-announce-port"),
    FIXED("masteruser", text, "", "lapse has one user, whose password is requirepass", .alias = "primaryuser"),
    FIXED("aclfile", text, "", "lapse has one user, whose password is requirepass"),
    FIXED("timeout", integer, "0", "lapse does not close idle clients"),
    FIXED("daemonize", boolean, "no", "lapse runs in the foreground"),
    FIXED("supervised", text, "no", "lapse does not signal a service manager"),
    FIXED("pidfile", text, "", "lapse writes no pid file"),
    FIXED("oom-score-adj", text, "no", "lapse leaves its OOM score alone"),
    FIXED("logfile", text, "", "lapse logs to its own output"),
    FIXED("syslog-enabled", boolean, "no", "lapse logs to its own output"),
    FIXED("unixsocket", text, "", "lapse listens on TCP only"),
    FIXED("rdma-port", integer, "0", "lapse listens on TCP only"),
    FIXED("bind-source-addr", text, "", "the system picks the source address of a link"),
    FIXED("socket-mark-id", integer, "0", "lapse does not mark its sockets"),
    FIXED("tls-ca-cert-dir", text, "", "lapse trusts tls-ca-cert-file alone"),
    FIXED("tls-client-cert-file", text, "", "a node uses tls-cert-file at both ends of a link"),
    FIXED("tls-client-key-file", text, "", "a node uses tls-key-file at both ends of a link"),
    FIXED("tls-key-file-pass", text, "", "lapse reads unencrypted keys only"),
    FIXED("tls-client-key-file-pass", text, "", "lapse reads unencrypted keys only"),
    FIXED("tls-auth-clients-user", text, "off", "a certificate does not log a client in"),
    FIXED("tls-protocols", text, "", "lapse picks its own TLS versions"),
    FIXED("tls-ciphers", text, "", "lapse picks its own ciphers"),
    FIXED("tls-ciphersuites", text, "", "lapse picks its own ciphers"),
    REFUSED("user", "lapse has one user, whose password is requirepass"),
    REFUSED("rename-command", "lapse cannot rename or hide a command"),
    REFUSED("loadmodule", "lapse has no modules"),
    REFUSED("sentinel", "lapse is not a Sentinel, though Redis's or Valkey's can watch it"),

    /* The link is TLS whatever this says. */
    INERT("tls-replication", boolean, "yes"),

    /* Tuning for what lapse lacks. The defaults are Redis's, or Valkey's where only it has the setting. */
    INERT("acl-pubsub-default", text, "resetchannels"), INERT("acllog-max-len", integer, "128"),
    INERT("active-defrag-cycle-max", integer, "25"), INERT("active-defrag-cycle-min", integer, "1"),
    INERT("active-defrag-cycle-us", integer, "500"), INERT("active-defrag-ignore-bytes", memory, "104857600"),
    INERT("active-defrag-max-scan-fields", integer, "1000"),
    INERT("active-defrag-threshold-lower", integer, "10"),
    INERT("active-defrag-threshold-upper", integer, "100"), INERT("active-expire-effort", integer, "1"),
    INERT("activedefrag", boolean, "no"), INERT("activerehashing", boolean, "yes"),
    INERT("always-show-logo", boolean, "no"),
    INERT("aof-rewrite-cpulist", text, "", .alias = "aof_rewrite_cpulist"),
    INERT("aof-rewrite-incremental-fsync", boolean, "yes"), INERT("aof-timestamp-enabled", boolean, "no"),
    INERT("aof-use-rdb-preamble", boolean, "yes"),
    INERT("availability-zone", text, ""),
    INERT("bgsave-cpulist", text, "", .alias = "bgsave_cpulist"),
    INERT("bio-cpulist", text, "", .alias = "bio_cpulist"),
    INERT("busy-reply-threshold", integer, "5000", .alias = "lua-time-limit"),
    INERT("cluster-config-file", text, "nodes.conf"), INERT("cluster-node-timeout", integer, "15000"),
    INERT("cluster-require-full-coverage", boolean, "yes"),
    INERT("commandlog-execution-slower-than", integer, "10000"),
    INERT("commandlog-large-reply-max-len", integer, "128"),
    INERT("commandlog-large-request-max-len", integer, "128"),
    INERT("commandlog-reply-larger-than", memory, "1048576"),
    INERT("commandlog-request-larger-than", memory, "1048576"),
    INERT("commandlog-slow-execution-max-len", integer, "128"), INERT("crash-log-enabled", boolean, "yes"),
    INERT("crash-memcheck-enabled", boolean, "yes"),
    INERT("disable-thp", boolean, "yes"), INERT("dual-channel-replication-enabled", boolean, "no"),
    INERT("dynamic-hz", boolean, "yes"), INERT("enable-debug-command", text, "no"),
    INERT("enable-module-command", text, "no"), INERT("enable-protected-configs", text, "no"),
    INERT("extended-redis-compatibility", boolean, "no"),
    INERT("hash-max-listpack-entries", integer, "512", .alias = "hash-max-ziplist-entries"),
    INERT("hash-max-listpack-value", memory, "64", .alias = "hash-max-ziplist-value"),
    INERT("hide-user-data-from-log", boolean, "no"), INERT("hll-sparse-max-bytes", memory, "3000"),
    INERT("ignore-warnings", text, ""), INERT("io-threads-do-reads", boolean, "no"),
    INERT("jemalloc-bg-thread", boolean, "yes"), INERT("latency-monitor-threshold", integer, "0"),
    INERT("latency-tracking", boolean, "yes"), INERT("latency-tracking-info-percentiles", list, "50 99 99.9"),
    INERT("lazyfree-lazy-eviction", boolean, "no"), INERT("lazyfree-lazy-expire", boolean, "no"),
    INERT("lazyfree-lazy-server-del", boolean, "no"), INERT("lazyfree-lazy-user-del", boolean, "no"),
    INERT("lazyfree-lazy-user-flush", boolean, "no"), INERT("list-compress-depth", integer, "0"),
    INERT("list-max-listpack-size", integer, "-2", .alias = "list-max-ziplist-size"),
    INERT("locale-collate", text, ""), INERT("log-format", text, "legacy"),
    INERT("log-timestamp-format", text, "legacy"), INERT("max-new-connections-per-cycle", integer, "10"),
    INERT("max-new-tls-connections-per-cycle", integer, "1"),
    INERT("maxmemory-eviction-tenacity", integer, "10"),
    INERT("min-replicas-max-lag", integer, "10", .alias = "min-slaves-max-lag"),
    INERT("mptcp", boolean, "no"), INERT("no-appendfsync-on-rewrite", boolean, "no"),
    INERT("oom-score-adj-values", list, "0 200 800"), INERT("prefetch-batch-max-size", integer, "16"),
    INERT("proc-title-template", text, "{title} {listen-addr} {server-mode}"),
    INERT("propagation-error-behavior", text, "ignore"), INERT("rdb-del-sync-files", boolean, "no"),
    INERT("rdb-save-incremental-fsync", boolean, "yes"), INERT("rdb-version-check", text, "strict"),
    INERT("rdbchecksum", boolean, "yes"), INERT("rdbcompression", boolean, "yes"),
    INERT("repl-backlog-ttl", integer, "3600"), INERT("repl-disable-tcp-nodelay", boolean, "no"),
    INERT("repl-diskless-load", text, "disabled"), INERT("repl-diskless-sync", boolean, "yes"),
    INERT("repl-diskless-sync-delay", integer, "5"), INERT("repl-diskless-sync-max-replicas", integer, "0"),
    INERT("repl-mptcp", boolean, "no"),
    INERT("repl-ping-replica-period", integer, "10", .alias = "repl-ping-slave-period"),
    INERT("replica-ignore-disk-write-errors", boolean, "no"),
    INERT("replica-lazy-flush", boolean, "no", .alias = "slave-lazy-flush"),
    INERT("sanitize-dump-payload", text, "no"), INERT("server-cpulist", text, "", .alias = "server_cpulist"),
    INERT("set-max-intset-entries", integer, "512"), INERT("set-max-listpack-entries", integer, "128"),
    INERT("set-max-listpack-value", memory, "64"), INERT("set-proc-title", boolean, "yes"),
    INERT("shutdown-timeout", integer, "10"), INERT("slowlog-log-slower-than", integer, "10000"),
    INERT("slowlog-max-len", integer, "128"),
    INERT("stream-node-max-bytes", memory, "4096"), INERT("stream-node-max-entries", integer, "100"),
    INERT("syslog-facility", text, "local0"), INERT("syslog-ident", text, "redis"),
    INERT("tls-cluster", boolean, "no"), INERT("tls-dh-params-file", text, ""),
    INERT("tls-prefer-server-ciphers", boolean, "no"), INERT("tls-session-cache-size", integer, "20480"),
    INERT("tls-session-cache-timeout", integer, "300"), INERT("tls-session-caching", boolean, "yes"),
    INERT("tracking-table-max-keys", integer, "1000000"), INERT("unixsocketgroup", text, ""),
    INERT("unixsocketperm", text, "0"),
    INERT("zset-max-listpack-entries", integer, "128", .alias = "zset-max-ziplist-entries"),
    INERT("zset-max-listpack-value", memory, "64", .alias = "zset-max-ziplist-value"),
};
// clang-format on

size_t setting_count(void) {
    return COUNT_OF(table);
}

const struct setting *setting_at(size_t index) {
    return &table[index];
}

size_t setting_index(const struct setting *setting) {
    return (size_t)(setting - table);
}
