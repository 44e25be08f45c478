#!/bin/sh
# The preStop hook. A stopped process cannot act on SIGTERM, so all are continued. Having none to signal is no failure.
kill -CONT -1 2>/dev/null || true
