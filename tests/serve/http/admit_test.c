// Where the server may listen. The check looks only at text, so these tests open no socket.
#include "serve/http/server.h"
#include "support/support.h"

static void only_loopback_needs_no_token(void **state)
{
    static const char *const own[] = {"127.0.0.1", "127.8.9.10", "::1"};
    static const char *const others[] = {"0.0.0.0", "::", "192.0.2.1", "2001:db8::1"};
    for (size_t i = 0; i < SST_COUNT(own); i++) {
        assert_null(sst_listening_fault(own[i], NULL));
    }
    for (size_t i = 0; i < SST_COUNT(others); i++) {
        assert_non_null(strstr(sst_listening_fault(others[i], NULL), "needs a token"));
        assert_null(sst_listening_fault(others[i], "0123456789abcdef"));
        assert_non_null(sst_listening_fault(others[i], ""));
        assert_non_null(sst_listening_fault(others[i], "0123456789abcdef; Path=/"));
    }
    assert_non_null(strstr(sst_listening_fault("localhost", NULL), "numeric"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_loopback_needs_no_token)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
