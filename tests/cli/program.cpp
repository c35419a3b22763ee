#include "cli/program.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>

namespace cubit::test {

Process::Process(const TemporaryFolder& folder, const std::string& line) {
  std::string script =
      fmt::format("cd '{}'; PATH='{}':$PATH; unset CUBIT_HOME; exec </dev/null >'{}' 2>'{}'\n{}",
                  folder.path(), std::filesystem::path(CUBIT_PROGRAM).parent_path().string(),
                  streams_.file("out"), streams_.file("err"), line);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> words = {shell.data(), flag.data(), script.data(), nullptr};
  ensure(::posix_spawn(&id_, shell.c_str(), nullptr, nullptr, words.data(), environ) == 0,
         "cannot start a shell");
}

Process::~Process() {
  if (id_ != 0) {
    send(SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }
}

void Process::send(int signal) const { ::kill(id_, signal); }

Outcome Process::wait() {
  int status = 0;
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(streams_.file("out")),
          read_file(streams_.file("err"))};
}

std::string ProgramTest::output(const std::string& line) {
  const Outcome outcome = run(line);
  EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.err;
  return outcome.out;
}

void ProgramTest::define_cube(int days, int rows, const std::string& more_keys) {
  std::string csv = "k,v\n";
  for (int value = 1; value <= rows; ++value) {
    csv += fmt::format("{},{}\n", value % 1000, value);
  }
  for (int day = 1; day <= days; ++day) {
    folder_.write(fmt::format("t/dt=2024-01-{:02}/a.csv", day), csv);
  }
  folder_.write("t.yaml",
                "tables: {t: {path: t/}}\nmodels: {m: {fact: t, partition: {column: dt}}}\n"
                "cubes: {c: {model: m, dimensions: [dt, k], measures: [SUM(v)]" +
                    more_keys + "}}\n");
  output("cubit apply t.yaml");
}

std::string read_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::move(text).str();
}

}  // namespace cubit::test
