#!/bin/sh
# The startup probe. It waits rather than fails, which spares the cluster an Event for every second of a long install.
until [ -e /run/berth/ready ]; do sleep 0.1; done
