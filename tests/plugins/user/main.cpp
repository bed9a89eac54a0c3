#include <kiln/kiln.hpp>

int main() { return kiln::open("example").info().architecture == "host" ? 0 : 1; }
