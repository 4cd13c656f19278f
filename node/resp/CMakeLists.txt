lapse_library(resp base)
