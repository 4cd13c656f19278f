lapse_library(commands resp store)
