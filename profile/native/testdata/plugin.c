// A plugin with one function, which is called NAME.
void NAME(void) {}
void *first = NAME;
