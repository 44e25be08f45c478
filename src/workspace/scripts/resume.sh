#!/bin/sh
# Lets every process run again. Having none to signal is no failure.
# The time of a pause does not count as idleness.
true 2>/dev/null >/run/berth/used
kill -CONT -1 2>/dev/null || true
