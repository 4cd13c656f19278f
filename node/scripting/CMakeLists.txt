pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.1 lua5.1-cjson lua5.1-bitop)
lapse_library(scripting resp store PkgConfig::lua OpenSSL::Crypto)
