#include <iostream>

extern "C" int model_total(int n);

int main() { std::cout << (model_total(100) == 30300 ? "ok" : "wrong") << '\n'; }
