s/^ *LOAD_SYMBOL(.*"\(cu[A-Z][A-Za-z0-9_]*\)");$/__attribute__((weak)) int \1(void) { return 801; }/p
