lapse_library(commands rdb resp store)
