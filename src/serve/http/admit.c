// Who may talk to the server. Any web page can make a browser send requests to this machine, so a
// request from a browser must come from the server's own page.
#include <arpa/inet.h>
#include <strings.h>

#include "serve/http/server.h"

enum { SHORTEST_TOKEN = 16, LONGEST_TOKEN = 256 };

static bool is_loopback(const char *address)
{
    struct in_addr ipv4;
    if (inet_pton(AF_INET, address, &ipv4) == 1) {
        return ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;
    }
    struct in6_addr ipv6;
    return inet_pton(AF_INET6, address, &ipv6) == 1 && IN6_IS_ADDR_LOOPBACK(&ipv6);
}

// A token has only characters that need no escape in a URL or a cookie.
static bool is_valid_token(const char *token)
{
    static const char unreserved[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~";
    size_t length = strlen(token);
    return length >= SHORTEST_TOKEN && length <= LONGEST_TOKEN &&
           strspn(token, unreserved) == length;
}

const char *sst_listening_fault(const char *address, const char *token)
{
    struct in6_addr parsed;
    if (inet_pton(AF_INET, address, &parsed) != 1 && inet_pton(AF_INET6, address, &parsed) != 1) {
        return "it is no numeric address";
    }
    if (token && !is_valid_token(token)) {
        return "a token is from 16 to 256 letters, digits and marks of -_.~";
    }
    if (!token && !is_loopback(address)) {
        return "other machines could reach it, so it needs a token";
    }
    return NULL;
}

// With DNS rebinding, a stranger can point a name of their own at this machine, but cannot use
// "localhost" or a loopback address. Any port is accepted, since a tunnel may change the port.
static bool is_own_host(const char *host)
{
    bool bracketed = *host == '[';
    const char *start = bracketed ? host + 1 : host;
    size_t length = strcspn(start, bracketed ? "]" : ":");
    char name[INET6_ADDRSTRLEN] = "";
    if (length >= sizeof name) {
        return false;
    }
    memcpy(name, start, length);
    return strcasecmp(name, "localhost") == 0 || is_loopback(name);
}

static bool is_own_origin(const char *origin, const char *host)
{
    static const char *const schemes[] = {"http://", "https://"};
    for (size_t i = 0; i < SST_COUNT(schemes); i++) {
        if (sst_starts_with(origin, schemes[i])) {
            return strcasecmp(origin + strlen(schemes[i]), host) == 0;
        }
    }
    return false;
}

// The comparison takes constant time, so its duration does not tell how much of a guess was right.
static bool equals_secret(const char *given, const char *secret)
{
    size_t length = strlen(given);
    size_t difference = length ^ strlen(secret);
    for (size_t i = 0; secret[i]; i++) {
        difference |= (unsigned char)(secret[i] ^ given[SST_MIN(i, length)]);
    }
    return difference == 0;
}

const char *sst_admit(const sst_http_client *client, const char *token, unsigned *status)
{
    *status = MHD_HTTP_FORBIDDEN;
    if (!client->host || (!token && !is_own_host(client->host))) {
        return "the Host header must name this machine, as localhost or 127.0.0.1 does";
    }

    // A link on another site may lead to the workbench's page, but to nothing else.
    bool foreign_site = client->site && !client->navigates &&
                        !sst_equal(client->site, "same-origin") && !sst_equal(client->site, "none");
    if (foreign_site || (client->origin && !is_own_origin(client->origin, client->host))) {
        return "a page from another Origin may not use this server";
    }

    *status = MHD_HTTP_UNAUTHORIZED;
    if (token && (!client->token || !equals_secret(client->token, token))) {
        return "give the token: as `Authorization: Bearer TOKEN`, or in a browser as "
               "/?token=TOKEN";
    }
    return NULL;
}
