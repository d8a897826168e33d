package store

import (
	"os"
	"path/filepath"
)

// pathVariables are those by which the SDKs find a file.
var pathVariables = []string{
	"AWS_CA_BUNDLE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
	"GOOGLE_APPLICATION_CREDENTIALS", "SSL_CERT_FILE",
}

// AnchorVariables makes the paths in the SDKs' variables absolute. A process
// that changes its working folder needs that, since buckets open when first used.
func AnchorVariables() {
	for _, name := range pathVariables {
		if value := os.Getenv(name); value != "" {
			if path, err := filepath.Abs(value); err == nil {
				_ = os.Setenv(name, path) // both are valid
			}
		}
	}
}
