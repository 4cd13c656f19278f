#include "deploy/tool/certs/certificate_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/pem.h>

#include "deploy/tool/certs/certificate.h"
#include "deploy/tool/complain.h"

enum part { PART_KEY, PART_CERTIFICATE, PART_COUNT };

static const char *const file_names[ROLE_COUNT][PART_COUNT] = {
    [ROLE_AUTHORITY] = {"ca.key", "ca.crt"},
    [ROLE_NODE] = {"node.key", "node.crt"},
    [ROLE_CLIENT] = {"client.key", "client.crt"},
};

struct folder {
    const char *name;
    char *const *hosts;
    FILE *report;
    struct identity identities[ROLE_COUNT];
    bool was_found[ROLE_COUNT][PART_COUNT];
};

static struct path path_of(const struct folder *folder, enum certificate_role role, enum part part) {
    return path_format("%s/%s", folder->name, file_names[role][part]);
}

static bool load_part(struct folder *folder, enum certificate_role role, enum part part) {
    struct path path = path_of(folder, role, part);
    FILE *file = fopen(path.text, "re");
    if (file == NULL)
        return errno == ENOENT || complain("could not read %s: %s", path.text, strerror(errno));
    folder->was_found[role][part] = true;
    struct identity *identity = &folder->identities[role];
    char no_passphrase[] = ""; /* OpenSSL would otherwise prompt for one. */
    bool is_read = part == PART_KEY ? PEM_read_PrivateKey(file, &identity->key, NULL, no_passphrase) != NULL
                                    : PEM_read_X509(file, &identity->certificate, NULL, NULL) != NULL;
    fclose(file);
    return is_read || complain("%s is not %s in PEM form; restore it, or remove it to get a new one",
                               path.text, part == PART_KEY ? "an unencrypted key" : "a certificate");
}

static bool load(struct folder *folder, enum certificate_role role) {
    return load_part(folder, role, PART_KEY) && load_part(folder, role, PART_CERTIFICATE);
}

/* Why the certificate that was found for this role cannot be kept, or NULL. */
static const char *fault_of(const struct folder *folder, enum certificate_role role) {
    const struct identity *identity = &folder->identities[role];
    X509 *authority = folder->identities[ROLE_AUTHORITY].certificate;
    if (authority == NULL)
        return "ca.crt is missing";
    /* The authority's key is needed only for signing, and is best kept elsewhere. */
    if (identity->key == NULL && role != ROLE_AUTHORITY)
        return "its key is missing";
    if (identity->key != NULL && !X509_check_private_key(identity->certificate, identity->key))
        return "its key is another certificate's";
    return certificate_fault(identity->certificate, authority);
}

static bool check(struct folder *folder, enum certificate_role role) {
    X509 *certificate = folder->identities[role].certificate;
    if (certificate == NULL)
        return true;
    struct path path = path_of(folder, role, PART_CERTIFICATE);
    const char *fault = fault_of(folder, role);
    if (fault != NULL)
        return complain("%s cannot be used: %s; restore the files that belong with it, or remove it to get a "
                        "new one",
                        path.text, fault);
    const char *host = role == ROLE_NODE ? certificate_missing_host(certificate, folder->hosts) : NULL;
    return host == NULL || complain("%s does not name %s; remove it and list every host again to get a new "
                                    "one from the same authority",
                                    path.text, host);
}

static bool issue(struct folder *folder, enum certificate_role role) {
    if (folder->was_found[role][PART_CERTIFICATE])
        return true;
    const struct identity *authority = &folder->identities[ROLE_AUTHORITY];
    const char *name = file_names[role][PART_CERTIFICATE];
    if (role != ROLE_AUTHORITY && authority->key == NULL)
        return complain("cannot sign a new %s without %s/ca.key; restore that, or use an empty folder", name,
                        folder->name);
    return certificate_issue(&folder->identities[role], role, authority, folder->hosts) ||
           complain("could not make %s: %s", name, ERR_error_string(ERR_get_error(), NULL));
}

static bool write_new_file(const char *path, const struct identity *identity, enum part part) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, part == PART_KEY ? 0600 : 0644);
    if (file < 0)
        return complain("could not create %s: %s", path, strerror(errno));
    BIO *output = BIO_new_fd(file, BIO_NOCLOSE);
    bool is_written =
        output != NULL &&
        (part == PART_KEY ? PEM_write_bio_PrivateKey(output, identity->key, NULL, NULL, 0, NULL, NULL)
                          : PEM_write_bio_X509(output, identity->certificate)) &&
        fsync(file) == 0;
    if (!is_written) {
        complain("could not write %s: %s", path, strerror(errno));
        unlink(path);
    }
    BIO_free(output);
    close(file);
    return is_written;
}

static bool save_part(const struct folder *folder, enum certificate_role role, enum part part) {
    const struct identity *identity = &folder->identities[role];
    if (part == PART_KEY && identity->key == NULL)
        return true;
    struct path path = path_of(folder, role, part);
    bool is_kept = folder->was_found[role][part];
    if (!is_kept && !write_new_file(path.text, identity, part))
        return false;
    if (folder->report != NULL)
        fprintf(folder->report, "%s %s\n", is_kept ? "kept " : "wrote", path.text);
    return true;
}

/* The key goes first, since a run that is cut short after it can be finished by the next. */
static bool save(struct folder *folder, enum certificate_role role) {
    return save_part(folder, role, PART_KEY) && save_part(folder, role, PART_CERTIFICATE);
}

static bool for_each_role(struct folder *folder, bool (*step)(struct folder *, enum certificate_role)) {
    return step(folder, ROLE_AUTHORITY) && step(folder, ROLE_NODE) && step(folder, ROLE_CLIENT);
}

static bool fill(struct folder *folder) {
    bool is_filled = for_each_role(folder, load) && for_each_role(folder, check) &&
                     for_each_role(folder, issue) && for_each_role(folder, save);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        X509_free(folder->identities[role].certificate);
        EVP_PKEY_free(folder->identities[role].key);
    }
    return is_filled;
}

bool certificate_folder_fill(const struct path *folder, char *const *hosts, FILE *report) {
    /* Two runs at once would otherwise mix the files of two authorities. */
    int lock = open(folder->text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return complain("could not open %s: %s", folder->text, strerror(errno));
    bool is_filled = flock(lock, LOCK_EX) == 0
                         ? fill(&(struct folder){.name = folder->text, .hosts = hosts, .report = report})
                         : complain("could not lock %s: %s", folder->text, strerror(errno));
    /* A file's own sync does not cover its name. */
    if (is_filled && fsync(lock) != 0)
        is_filled = complain("could not sync %s: %s", folder->text, strerror(errno));
    close(lock);
    return is_filled;
}
