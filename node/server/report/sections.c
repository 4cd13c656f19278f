#include "node/server/report/sections.h"

const struct report_section report_sections[] = {
    {"server", "Server", report_server},
    {"clients", "Clients", report_clients},
    {"memory", "Memory", report_memory},
    {"persistence", "Persistence", report_persistence},
    {"stats", "Stats", report_stats},
    {"replication", "Replication", report_replication},
    {"cpu", "CPU", report_cpu},
    {"commandstats", "Commandstats", report_commandstats},
    {"errorstats", "Errorstats", report_errorstats},
    {"cluster", "Cluster", report_cluster},
    {"keyspace", "Keyspace", report_keyspace},
    {0},
};
