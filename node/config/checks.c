#include "node/config/checks.h"

#include "node/config/types.h"

#define CERTIFICATES_HINT "(hint: `lapse certs DIR` makes all three)"

/* Starts a message about the named setting, with the place where it was set. */
static struct buffer *blame(struct loader *loader, const char *name) {
    const char *place = loader->origins[setting_index(setting_find(bytes_from_text(name)))].place;
    if (place != NULL)
        buffer_printf(&loader->error, "%s: ", place);
    buffer_printf(&loader->error, "%s: ", name);
    return &loader->error;
}

static bool check_fixed(struct loader *loader) {
    for (size_t i = 0; i < setting_count(); i++) {
        const struct setting *setting = setting_at(i);
        if (!setting_is_honoured(setting, loader->settings)) {
            setting_explain_fixed(setting, blame(loader, setting->name));
            return refuse(&loader->error, " (hint: remove the directive)");
        }
    }
    return true;
}

static bool check_metrics_port(struct loader *loader) {
    const struct settings *settings = loader->settings;
    if (settings->metrics_port == 0)
        return true;
    if (settings->bind[0] == '\0')
        return refuse(blame(loader, "metrics-port"), "there is no address to listen on (hint: set bind)");
    if (settings->metrics_port == settings->port || settings->metrics_port == settings->tls_port)
        return refuse(blame(loader, "metrics-port"), "clients have port %d (hint: choose another)",
                      (int)settings->metrics_port);
    return true;
}

static bool check_listening(struct loader *loader) {
    const struct settings *settings = loader->settings;
    if (settings->port == 0 && settings->tls_port == 0 && settings->unixsocket[0] != '\0')
        return true;
    if (settings->bind[0] == '\0')
        return refuse(blame(loader, "bind"), "there is no address to listen on (hint: name one)");
    if (settings->port == 0 && settings->tls_port == 0)
        return refuse(blame(loader, "port"),
                      "port and tls-port are both 0, so no client could connect (hint: set one of them)");
    if (settings->port == settings->tls_port)
        return refuse(blame(loader, "tls-port"),
                      "port and tls-port are both %d (hint: change one, or set port 0 for TLS alone)",
                      (int)settings->port);
    return true;
}

static bool check_certificates(struct loader *loader) {
    const struct settings *settings = loader->settings;
    const char *names[] = {"tls-cert-file", "tls-key-file", "tls-ca-cert-file"};
    const char *paths[] = {settings->tls_cert_file, settings->tls_key_file, settings->tls_ca_cert_file};
    const char *given = NULL, *missing = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        *(paths[i][0] != '\0' ? &given : &missing) = names[i];

    if (missing == NULL)
        return true;
    if (given != NULL)
        return refuse(
            blame(loader, given),
            "%s is missing: the certificate, its key and the CA's certificate go together " CERTIFICATES_HINT,
            missing);
    if (settings->tls_port == 0 && settings->replicaof.host[0] == '\0')
        return true;
    return refuse(
        blame(loader, settings->tls_port != 0 ? "tls-port" : "replicaof"),
        "uses TLS, which needs tls-cert-file, tls-key-file and tls-ca-cert-file " CERTIFICATES_HINT);
}

bool check_loaded_settings(struct loader *loader) {
    if (loader->settings->dir[0] == '\0')
        return refuse(blame(loader, "dir"), "the working directory is gone (hint: name a directory)");
    if (loader->settings->aclfile[0] != '\0' && loader->settings->users.size > 0)
        return refuse(blame(loader, "aclfile"),
                      "there are user directives too (hint: move them into the ACL file)");
    return check_fixed(loader) && check_listening(loader) && check_metrics_port(loader) &&
           check_certificates(loader);
}
