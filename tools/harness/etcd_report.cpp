// Checks the calls in a report of etcd's robustness tests, as they were saved.
//
//   etcd_report REPORT/client-*/operations.json
//
// It exits as `plumbline check` does.

#include <exception>
#include <iostream>
#include <sstream>

#include "etcd_model.hpp"

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: etcd_report REPORT/client-*/operations.json");
  plumbline::HistoryOf<etcd::Model> history;
  for (int file = 1; file < argc; ++file) {
    std::istringstream lines(plumbline::read_file(argv[file]));
    for (std::string line; std::getline(lines, line);) {
      etcd::add_call(history, plumbline::parse_json(line));
    }
  }
  const plumbline::Result result = plumbline::check(etcd::Model{}, history, {.timeout = 60});
  std::cout << result;
  return plumbline::exit_status(result);
} catch (const std::exception& error) {
  std::cerr << plumbline::printable(error.what()) << '\n';
  return 2;
}
