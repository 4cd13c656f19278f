pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
lapse_library(rdb store PkgConfig::lzf)
