lapse_library(replication proto PkgConfig::libevent PkgConfig::xxhash OpenSSL::SSL Threads::Threads)
