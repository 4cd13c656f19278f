#include <stdio.h>

int main(void) {
    puts("lapse " LAPSE_VERSION);
    return 0;
}
