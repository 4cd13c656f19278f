add_executable(lapse main.c)
