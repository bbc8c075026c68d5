// A plug-in from a build with another interface. The loader must refuse it before it calls anything.
struct ForeignPlugin {
  const char* interface;
};

extern "C" const ForeignPlugin readbench_plugin{"another interface"};
