/* The commands, each in a file of its name. None changes the settings that it is given. */
#pragma once

#include "exporter/command.h"

enum exit_status command_serve(const struct invocation *invocation);
enum exit_status command_dump(const struct invocation *invocation);
enum exit_status command_check(const struct invocation *invocation);
enum exit_status command_check_refuse(const struct invocation *invocation,
                                      const struct error *error);
enum exit_status command_top(const struct invocation *invocation);
enum exit_status command_rules(const struct invocation *invocation);
enum exit_status command_topology(const struct invocation *invocation);
enum exit_status command_verify(const struct invocation *invocation);
enum exit_status command_verify_refuse(const struct invocation *invocation,
                                       const struct error *error);
enum exit_status command_trace(const struct invocation *invocation);
enum exit_status command_explain(const struct invocation *invocation);
enum exit_status command_ping(const struct invocation *invocation);
enum exit_status command_bandwidth(const struct invocation *invocation);
enum exit_status command_events(const struct invocation *invocation);
enum exit_status command_inventory(const struct invocation *invocation);
enum exit_status command_report(const struct invocation *invocation);
enum exit_status command_accept(const struct invocation *invocation);
enum exit_status command_silence(const struct invocation *invocation);
enum exit_status command_repaired(const struct invocation *invocation);
enum exit_status command_bundle(const struct invocation *invocation);
enum exit_status command_probe(const struct invocation *invocation);
enum exit_status command_config(const struct invocation *invocation);
