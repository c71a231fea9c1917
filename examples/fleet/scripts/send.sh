#!/bin/sh
# Stands for an effect that must not happen twice.
printf '%s\n' "$1" >> sent.log
