package store

import "errors"

func openS3(*bucket, options) error  { return errors.ErrUnsupported }
func openGCS(*bucket, options) error { return errors.ErrUnsupported }
