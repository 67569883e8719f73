#!/bin/sh
# Packs a release. Nearly all of the time goes to waiting for the compressor.
set -e
mkdir -p stage
head -n 60000 orders.csv >stage/orders.csv
date >stage/BUILT
sha256sum stage/orders.csv >stage/SUMS
tar cf release.tar stage
xz -9e -f release.tar
ls -l release.tar.xz
