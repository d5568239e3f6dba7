// sendtable for C++17, over the C library. Generated code includes this, and it throws nothing.
#pragma once

#include "sendtable/client.hpp"
#include "sendtable/server.hpp"
