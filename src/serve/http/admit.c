// Who may talk to the server. Any web page can make a browser send requests to this machine, so a
// request from a browser must come from the server's own page.
#include <arpa/inet.h>
#include <strings.h>

#include "serve/http/server.h"

enum { SHORTEST_TOKEN = 16, LONGEST_TOKEN = 256 };

static bool is_loopback(const char *address)
{
    struct in_addr four;
    struct in6_addr six;
    return inet_pton(AF_INET, address, &four) == 1
               ? ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET
               : inet_pton(AF_INET6, address, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

const char *sst_listening_fault(const char *address, const char *token)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~";
    struct in6_addr any;
    if (inet_pton(AF_INET, address, &any) != 1 && inet_pton(AF_INET6, address, &any) != 1) {
        return "it is no numeric address";
    }
    if (token && (strlen(token) < SHORTEST_TOKEN || strlen(token) > LONGEST_TOKEN ||
                  token[strspn(token, plain)])) {
        return "a token is from 16 to 256 letters, digits and marks of -_.~";
    }
    return token || is_loopback(address) ? NULL
                                         : "other machines could reach it, so it needs a token";
}

// A stranger can point a name of his own at this machine, but not one of these. The port may be
// any, as it is at the near end of a tunnel.
static bool is_own_host(const char *host)
{
    bool bracketed = *host == '[';
    size_t length = strcspn(host + bracketed, bracketed ? "]" : ":");
    char name[INET6_ADDRSTRLEN] = "";
    memcpy(name, host + bracketed, length < sizeof name ? length : 0);
    return strcasecmp(name, "localhost") == 0 || is_loopback(name);
}

static bool is_own_origin(const char *origin, const char *host)
{
    size_t scheme = sst_starts_with(origin, "http://")    ? 7
                    : sst_starts_with(origin, "https://") ? 8
                                                          : 0;
    return scheme && strcasecmp(origin + scheme, host) == 0;
}

// Its time tells nothing of how much was right.
static bool is_secret(const char *given, const char *secret)
{
    size_t length = strlen(given);
    size_t difference = length ^ strlen(secret);
    for (size_t i = 0; secret[i]; i++) {
        difference |= (unsigned char)(secret[i] ^ given[i < length ? i : length]);
    }
    return difference == 0;
}

const char *sst_admit(const sst_caller *caller, const char *token, unsigned *status)
{
    *status = MHD_HTTP_FORBIDDEN;
    if (!caller->host || (!token && !is_own_host(caller->host))) {
        return "the Host header must name this machine, as localhost or 127.0.0.1 does";
    }

    bool foreign_site = caller->site && !caller->navigates &&
                        !sst_equal(caller->site, "same-origin") && !sst_equal(caller->site, "none");
    if (foreign_site || (caller->origin && !is_own_origin(caller->origin, caller->host))) {
        return "a page from another Origin may not use this server";
    }

    *status = MHD_HTTP_UNAUTHORIZED;
    return !token || (caller->token && is_secret(caller->token, token))
               ? NULL
               : "give the token: as `Authorization: Bearer TOKEN`, or in a browser as "
                 "/?token=TOKEN";
}
