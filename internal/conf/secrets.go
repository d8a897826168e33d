package conf

import "regexp"

// Mask stands in for a secret wherever options are shown or stored.
const Mask = "******"

// Hadoop has many options about record keys, so "key" alone is not enough.
var secretName = regexp.MustCompile(`(?i)secret|passw(or)?d|passphrase|credential|(token|[._-]pass|[._-]pwd|authorization)($|[._-])|(access|api|private|account|encryption|auth)[._-]?key`)

// IsSecret reports whether an option's name suggests a credential.
func IsSecret(name string) bool { return secretName.MatchString(name) }

// pathName matches the variables that say where a credential is. A key can start with a slash too.
var pathName = regexp.MustCompile(`(?i)(file|path|dir|directory|application_credentials)$`)

// HoldsSecret reports whether a variable seems to hold a credential, rather than the path of one.
func HoldsSecret(name, value string) bool {
	return IsSecret(name) && value != "" && (value[0] != '/' || !pathName.MatchString(name))
}

// Masked returns c with its secrets hidden, and those secrets by themselves.
func (c Conf) Masked() (masked, secrets Conf) {
	masked, secrets = Conf{}, Conf{}
	for name, value := range c {
		if IsSecret(name) {
			secrets[name], value = value, Mask
		}
		masked[name] = value
	}
	return masked, secrets
}
