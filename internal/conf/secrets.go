package conf

import "regexp"

// Mask stands in for a secret wherever options are shown or stored.
const Mask = "******"

// Hadoop has many options about record keys, so "key" alone is not enough.
var secretName = regexp.MustCompile(`(?i)secret|passw(or)?d|passphrase|credential|(token|[._-]pass|[._-]pwd|authorization)($|[._-])|(access|api|private|account|encryption|auth)[._-]?key`)

// IsSecret reports whether an option's name suggests a credential.
func IsSecret(name string) bool { return secretName.MatchString(name) }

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
