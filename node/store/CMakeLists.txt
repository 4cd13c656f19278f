lapse_library(store base proto)
