package protocol

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"maps"

	"github.com/kubereduce/kubereduce/internal/conf"
)

// SetConf gives an assignment its options. Secret ones are sealed with the
// plan's key, so that neither a Job nor the bucket reveals them by itself.
func (a *Assignment) SetConf(options conf.Conf, plan *Plan) error {
	var secrets conf.Conf
	if a.Conf, secrets = options.Masked(); len(secrets) == 0 {
		return nil
	}
	box, err := plan.box()
	if err != nil {
		return err
	}
	a.Secrets = base64.StdEncoding.EncodeToString(box.Seal(nil, nil, []byte(secrets.JSON()), nil))
	return nil
}

// OpenConf returns the options that SetConf was given.
func (a *Assignment) OpenConf(plan *Plan) (conf.Conf, error) {
	if a.Secrets == "" {
		return a.Conf, nil
	}
	box, boxErr := plan.box()
	sealed, err := base64.StdEncoding.DecodeString(a.Secrets)
	if err := errors.Join(boxErr, err); err != nil {
		return nil, err
	}
	text, err := box.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, err
	}
	var secrets conf.Conf
	if err := secrets.Decode(string(text)); err != nil {
		return nil, err
	}
	options := maps.Clone(a.Conf)
	maps.Copy(options, secrets)
	return options, nil
}

func (p *Plan) box() (cipher.AEAD, error) {
	block, err := aes.NewCipher(p.Key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
