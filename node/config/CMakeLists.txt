lapse_library(config base)
